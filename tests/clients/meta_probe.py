"""Runs inside the environment with torch: calls operators on meta tensors. Reads a JSON request and prints shapes."""

import json
import sys
import warnings

import torch


def decoded(value):
    if isinstance(value, dict):
        return torch.empty(value["shape"], dtype=getattr(torch, value["dtype"]), device="meta")
    return [decoded(each) for each in value] if isinstance(value, list) else value


def shapes(value):
    if isinstance(value, torch.Tensor):
        return list(value.shape)
    return [shapes(each) for each in value] if isinstance(value, list | tuple) else value


def answer(call):
    namespace, _, rest = call["name"].partition("::")
    name, _, overload = rest.partition(".")
    try:
        operator = getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
        result = operator(
            *decoded(call["positional"]), **{key: decoded(each) for key, each in call["keywords"].items()}
        )
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return shapes([result] if len(operator._schema.returns) == 1 else result or [])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    exec(request["source"], globals())
    print(json.dumps([answer(each) for each in request["calls"]]))
