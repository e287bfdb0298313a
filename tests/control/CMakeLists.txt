ebb_test(control USES control sim)
