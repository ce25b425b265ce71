# libtenure
