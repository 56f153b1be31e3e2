// Instantiates a good part of the standard library, to have C++ code to measure passes on.

#include <algorithm>
#include <deque>
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

template <class T> std::size_t digest(std::vector<T> items) {
  std::map<T, std::vector<std::size_t>> places;
  std::unordered_map<T, int> counts;
  std::deque<T> queue;
  for (std::size_t at = 0; at < items.size(); ++at) {
    places[items[at]].push_back(at);
    ++counts[items[at]];
    queue.insert(queue.begin() + at / 2, items[at]);
  }
  std::sort(queue.begin(), queue.end());
  std::stable_sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return places.size() + counts.size() + std::equal(items.begin(), items.end(), queue.begin());
}

std::size_t of_words(const std::string &text, const char *pattern) {
  std::regex word(pattern);
  return digest(std::vector<std::string>(std::sregex_token_iterator(text.begin(), text.end(), word),
                                         std::sregex_token_iterator()));
}

std::size_t of_letters(const std::string &text) {
  return digest(std::vector<long>(text.begin(), text.end()));
}
