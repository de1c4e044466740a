# It must not use dspmv_device or dspmv_dist: the check shares no arithmetic with what it checks.
dspmv_layer(verify USES dspmv_io)
