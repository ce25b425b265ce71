inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/locks/reader_writer_locks.c inspector/analysis/dotnet/locks/reader_writer_locks.h \
	inspector/analysis/dotnet/locks/thread_ids.c inspector/analysis/dotnet/locks/thread_ids.h \
	inspector/analysis/dotnet/locks/wait_handles.c inspector/analysis/dotnet/locks/wait_handles.h \
	inspector/analysis/dotnet/locks/releasers.c inspector/analysis/dotnet/locks/releasers.h \
	inspector/analysis/dotnet/locks/synchronizers.c inspector/analysis/dotnet/locks/synchronizers.h \
	inspector/analysis/dotnet/locks/processes.c inspector/analysis/dotnet/locks/processes.h \
	inspector/analysis/dotnet/locks/service_points.c inspector/analysis/dotnet/locks/service_points.h \
	inspector/analysis/dotnet/locks/pending.h
