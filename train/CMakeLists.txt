ccosil_add_layer(
  ccosil_train
  BELOW ccosil_models
  SOURCES src/copies.cpp
          src/cross_validation.cpp
          src/draft.cpp
          src/early_stopping.cpp
          src/fit.cpp
          src/folds.cpp
          src/holdout.cpp
          src/objectives.cpp
          src/recipe.cpp
          src/sampler.cpp
          src/schedule.cpp
          src/scores.cpp
          src/selection.cpp
          src/trainer.cpp
          src/wild_cells.cpp)
