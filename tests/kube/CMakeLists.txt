ebb_test(kube USES kube)
