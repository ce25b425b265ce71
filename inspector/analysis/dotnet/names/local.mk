inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/names/class_name.c inspector/analysis/dotnet/names/class_name.h \
	inspector/analysis/dotnet/names/method_name.c inspector/analysis/dotnet/names/method_name.h
