#pragma once

#include "cli/arguments/command.h"

namespace ccosil::cli {

Action declare_inspect(Command& command);
Action declare_train(Command& command);
Action declare_predict(Command& command);
Action declare_search(Command& command);
Action declare_update(Command& command);
Action declare_evaluate(Command& command);
Action declare_score(Command& command);
Action declare_export(Command& command);
Action declare_transform(Command& command);
Action declare_stream(Command& command);
Action declare_explain(Command& command);
Action declare_judge(Command& command);
Action declare_prune(Command& command);
Action declare_report(Command& command);

}  // namespace ccosil::cli
