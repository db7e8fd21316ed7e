"""Works out what a module does with `torch.library` and `torch.ops`, without running it.

An assignment is only noted, and evaluated when its value is needed. What is evaluated at once is what may register or
name an operator. Each class adds one job to the one before: `Expressions`, `Scanning`, `Assignments`,
`Statements`, `Evaluator`.
"""
