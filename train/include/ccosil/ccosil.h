#pragma once

// The whole library. The narrower headers compile faster.
#include <ccosil/energy.h>
#include <ccosil/error.h>
#include <ccosil/groups.h>
#include <ccosil/influence.h>
#include <ccosil/loss.h>
#include <ccosil/metric.h>
#include <ccosil/models/calibrated.h>
#include <ccosil/models/coat.h>
#include <ccosil/models/feature_weights.h>
#include <ccosil/models/ihc_classifier.h>
#include <ccosil/models/judge.h>
#include <ccosil/models/knn.h>
#include <ccosil/models/model.h>
#include <ccosil/models/prune.h>
#include <ccosil/models/stream.h>
#include <ccosil/models/weighted.h>
#include <ccosil/neighbours.h>
#include <ccosil/shares.h>
#include <ccosil/soft_neighbours.h>
#include <ccosil/train/copies.h>
#include <ccosil/train/cross_validation.h>
#include <ccosil/train/fit.h>
#include <ccosil/train/trainer.h>
#include <ccosil/violations.h>
#include <ccosil/whitening.h>
