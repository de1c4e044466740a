dspmv_layer(problems USES dspmv_solvers)
