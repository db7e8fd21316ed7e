"""Runs inside the environment with torch: asks the loaded registry. Reads a JSON request and prints the answers."""

import json
import sys

import torch


def node_for(schema_text):
    """A graph that only calls this operator."""
    schema = torch._C.parse_schema(schema_text)
    graph = torch._C.Graph()
    inputs = [graph.addInput().setType(argument.type) for argument in schema.arguments]
    node = graph.insertNode(graph.create(schema.name, inputs, len(schema.returns)))
    for output, result in zip(node.outputs(), schema.returns, strict=True):
        output.setType(result.type)
        graph.registerOutput(output)
    return graph, node


def loaded_function(schema_text):
    _graph, node = node_for(schema_text)
    graph = torch._C._jit_shape_compute_graph_for_node(node).copy()
    if len(list(graph.outputs())) > 1:
        graph.makeMultiOutputIntoTuple()
    return torch._C._create_function_from_graph("loaded", graph), len(list(graph.inputs()))


def run(schema_text, calls):
    function, arity = loaded_function(schema_text)
    answers = []
    for arguments in calls:
        try:
            answers.append(function(*arguments[:arity]))
        except Exception as error:
            answers.append({"error": str(error)})
    return answers


def propagate(source, shapes):
    """The sizes that shape propagation infers for the result of a scripted `f`. A symbolic size is None."""
    graph = torch.jit.CompilationUnit(source).f.graph
    for value, shape in zip(graph.inputs(), shapes, strict=True):
        value.setType(value.type().with_sizes(shape))
    torch._C._jit_pass_constant_propagation(graph)
    torch._C._jit_pass_propagate_shapes_on_graph(graph)
    sizes = next(graph.outputs()).type().symbolic_sizes()
    return sizes and [size if size >= 0 else None for size in sizes]


request = json.load(sys.stdin)
answers = {
    "run": {schema: run(schema, calls) for schema, calls in request.get("run", {}).items()},
    "propagate": [propagate(*each) for each in request.get("propagate", [])],
}
json.dump(answers, sys.stdout)
