"""Private servers, test data and a model, shared by the tests, the demo and the benchmark."""
