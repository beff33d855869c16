#pragma once

namespace warmstone::tpch {

template <typename Signature>
class FunctionRef;

// A parameter that refers to any callable, and is far cheaper to compile than std::function.
template <typename Returned, typename... Arguments>
class FunctionRef<Returned(Arguments...)> {
 public:
  template <typename Callable>
  FunctionRef(const Callable& callable) : callable_(&callable), call_(&Call<Callable>) {}

  Returned operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  template <typename Callable>
  static Returned Call(const void* callable, Arguments... arguments) {
    return (*static_cast<const Callable*>(callable))(arguments...);
  }

  const void* callable_;
  Returned (*call_)(const void*, Arguments...);
};

}  // namespace warmstone::tpch
