"""C++ sources with kernels, which are compared with the signatures that the generators declare."""

from __future__ import annotations
