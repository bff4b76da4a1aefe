# What goes into the device. Only fragments need the padding secret.
device: "lamp"
service_key: "bcdd20d081df2a439f333b1750aa398a3ace0289be31b82f0acafde11769c922"
padding_secret: "a983d9ce416c313a824aaef1a274d7512fb18246ebaa5c0c4705c1fa0d9c5a6a"
memory_bytes: 320
