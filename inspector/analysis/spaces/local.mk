inspector_libanalysis_a_SOURCES += \
	inspector/analysis/spaces/block_map.c inspector/analysis/spaces/block_map.h \
	inspector/analysis/spaces/block_survey.c inspector/analysis/spaces/block_survey.h \
	inspector/analysis/spaces/card_survey.c inspector/analysis/spaces/card_survey.h \
	inspector/analysis/spaces/cards.c inspector/analysis/spaces/cards.h \
	inspector/analysis/spaces/history.c inspector/analysis/spaces/history.h \
	inspector/analysis/spaces/nursery_map.c inspector/analysis/spaces/nursery_map.h \
	inspector/analysis/spaces/residency.c inspector/analysis/spaces/residency.h
