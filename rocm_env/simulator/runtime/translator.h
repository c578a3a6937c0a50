// Talks to the Python translator, in lines of text. Requests:
//   load MODULE SIZE, then the offload bundle      kernel MODULE NAME      variable MODULE NAME
// Until it says "done", the translator may ask for `allocate SIZE` and `write ADDRESS HEX`, or end the
// request with `problem KIND MESSAGE`. Its other lines are the answer.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sim {

std::vector<std::string> ask_translator(const std::string& request, std::string_view payload = {});

}  // namespace sim
