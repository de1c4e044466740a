dspmv_layer(model USES dspmv_device)
