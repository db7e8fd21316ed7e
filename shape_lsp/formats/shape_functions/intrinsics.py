"""The functions and constants that TorchScript itself provides."""

import math

#: TorchScript looks these up before the functions of the file.
SCRIPT_BUILTINS = (
    *("abs", "all", "any", "bin", "bool", "chr", "complex", "dict", "divmod", "enumerate", "float", "getattr"),
    *("hasattr", "hash", "hex", "id", "int", "isinstance", "len", "list", "max", "min", "oct", "ord", "pow", "print"),
    *("range", "round", "sorted", "str", "sum", "tuple", "zip"),
)
#: The C++ loader knows them as `torch.ceil` and so on.
MATH_FUNCTIONS = (
    *("ceil", "floor", "fabs", "copysign", "fmod", "remainder", "modf", "frexp", "ldexp", "gcd", "factorial"),
    *("pow", "sqrt", "exp", "expm1", "log", "log10", "log1p", "erf", "erfc", "gamma", "lgamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("degrees", "radians", "isnan", "isinf", "isfinite"),
)
MATH_CONSTANTS = {f"math.{name}": getattr(math, name) for name in ("pi", "e", "tau", "inf", "nan")}
