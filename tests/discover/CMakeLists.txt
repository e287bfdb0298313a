ebb_test(discover USES discover)
