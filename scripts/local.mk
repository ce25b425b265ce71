EXTRA_DIST += \
	scripts/arm64 \
	scripts/build \
	scripts/debian-root \
	scripts/demo \
	scripts/lint \
	scripts/packages \
	scripts/tally.py \
	scripts/test
