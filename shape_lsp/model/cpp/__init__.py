"""How an operator is written in C++."""
