dspmv_layer(dist USES dspmv_device)
