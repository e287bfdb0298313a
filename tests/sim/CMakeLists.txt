ebb_test(sim USES control sim)
