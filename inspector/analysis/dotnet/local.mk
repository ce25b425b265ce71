inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/reader_writer_locks.c inspector/analysis/dotnet/reader_writer_locks.h \
	inspector/analysis/dotnet/task_threads.c inspector/analysis/dotnet/task_threads.h \
	inspector/analysis/dotnet/thread_ids.c inspector/analysis/dotnet/thread_ids.h \
	inspector/analysis/dotnet/tokens.c inspector/analysis/dotnet/tokens.h \
	inspector/analysis/dotnet/wait_handles.c inspector/analysis/dotnet/wait_handles.h
