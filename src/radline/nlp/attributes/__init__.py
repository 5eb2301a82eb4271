"""What some organs need beyond a size: short axis, uptake, stated scores and the position of a device."""
