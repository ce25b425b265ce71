EXTRA_DIST += \
	scripts/arm64 \
	scripts/build \
	scripts/deb \
	scripts/debian-root \
	scripts/demo \
	scripts/lint \
	scripts/on-debian \
	scripts/packages \
	scripts/tally.py \
	scripts/test
