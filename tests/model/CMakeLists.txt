ebb_test(model USES model)
