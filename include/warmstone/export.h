#pragma once

// The shared library hides every symbol that lacks this mark.
#define WARMSTONE_EXPORT [[gnu::visibility("default")]]
