ebb_test(remedy USES remedy)
