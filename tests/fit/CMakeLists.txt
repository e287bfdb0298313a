ebb_test(fit USES fit sim)
