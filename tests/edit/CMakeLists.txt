ebb_test(edit USES edit)
