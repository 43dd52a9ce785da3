"""The distribution test: ε at a small scale, predicted from a large one."""
