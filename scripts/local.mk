EXTRA_DIST += \
	scripts/build \
	scripts/demo \
	scripts/lint \
	scripts/packages \
	scripts/tally.py \
	scripts/test
