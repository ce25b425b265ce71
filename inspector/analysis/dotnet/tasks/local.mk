inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/tasks/awaits.c inspector/analysis/dotnet/tasks/awaits.h \
	inspector/analysis/dotnet/tasks/chains.c inspector/analysis/dotnet/tasks/chains.h \
	inspector/analysis/dotnet/tasks/linked_tasks.c inspector/analysis/dotnet/tasks/linked_tasks.h \
	inspector/analysis/dotnet/tasks/locals.c inspector/analysis/dotnet/tasks/locals.h \
	inspector/analysis/dotnet/tasks/pool.c inspector/analysis/dotnet/tasks/pool.h \
	inspector/analysis/dotnet/tasks/state_machines.c inspector/analysis/dotnet/tasks/state_machines.h \
	inspector/analysis/dotnet/tasks/task_threads.c inspector/analysis/dotnet/tasks/task_threads.h \
	inspector/analysis/dotnet/tasks/tokens.c inspector/analysis/dotnet/tasks/tokens.h
