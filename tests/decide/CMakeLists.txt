ebb_test(decide USES decide report sim)
