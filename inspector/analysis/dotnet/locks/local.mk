inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/locks/reader_writer_locks.c inspector/analysis/dotnet/locks/reader_writer_locks.h \
	inspector/analysis/dotnet/locks/thread_ids.c inspector/analysis/dotnet/locks/thread_ids.h \
	inspector/analysis/dotnet/locks/wait_handles.c inspector/analysis/dotnet/locks/wait_handles.h
