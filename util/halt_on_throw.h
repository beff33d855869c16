#pragma once

#include <functional>
#include <string_view>

namespace warmstone {

// Runs `work`. If an exception would leave it, `last_words` gets the cause, and the thread then
// sleeps for good, with no destructor having run. For code that is not safe to unwind.
void HaltOnThrow(const std::function<void()>& work,
                 const std::function<void(std::string_view cause)>& last_words);

}  // namespace warmstone
