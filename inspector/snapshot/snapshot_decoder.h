// The decoder of snapshots, which gives back what another decoder once read.
#ifndef INSPECTOR_SNAPSHOT_SNAPSHOT_DECODER_H
#define INSPECTOR_SNAPSHOT_SNAPSHOT_DECODER_H

#include "inspector/model/decoder.h"

decoder_constructor snapshot_decoder_create;

#endif
