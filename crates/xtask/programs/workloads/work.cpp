// Containers, streams and exceptions.
#include <algorithm>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <vector>

namespace {

struct Noisy {
  std::string name;
  ~Noisy() { std::cout << '~' << name << ' '; }
};

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};
struct Named {
  virtual ~Named() = default;
  std::string name = "named";
};
struct Square : Named, Shape {
  double side;
  explicit Square(double side) : side(side) {
    if (side < 0) throw std::domain_error("a negative side");
  }
  double area() const override { return side * side; }
};

[[gnu::noinline]] double descend(int depth, int kind, double carried) {
  Noisy noisy{std::to_string(depth)};
  if (depth > 0) return descend(depth - 1, kind, carried * 2) + carried;
  switch (kind) {
    case 0: throw 42;
    case 1: return std::vector<int>{1, 2}.at(kind + 1);
    case 2: return Square(-carried).area();
    case 3: throw Square(carried);
    case 4: throw "text";
    default: return carried;
  }
}

void exceptions() {
  for (int kind = 0; kind < 6; kind++) {
    // These live in saved registers while the exception passes.
    double scale = kind * 1.5;
    long offset = kind * 1000003L;
    try {
      try {
        std::cout << descend(3, kind, scale + 1);
      } catch (const std::domain_error &) {
        std::cout << "again ";
        throw;
      }
    } catch (int number) {
      std::cout << number;
    } catch (const std::logic_error &error) {
      std::cout << std::string(error.what()).substr(0, 15);
    } catch (const Shape &shape) {
      std::cout << shape.area() << ' ' << dynamic_cast<const Named &>(shape).name;
    } catch (...) {
      std::cout << "other";
    }
    std::cout << ' ' << scale << ' ' << offset << '\n';
  }
}

void containers() {
  std::vector<unsigned> numbers(300000);
  std::generate(numbers.begin(), numbers.end(), [state = 1u]() mutable {
    return (state = state * 1664525 + 1013904223) >> 8;
  });
  std::unordered_map<std::string, int> counts;
  for (unsigned number : numbers) counts[std::to_string(number % 9973)]++;
  std::stable_sort(numbers.begin(), numbers.end(), std::greater<>());

  std::stringstream text;
  for (const auto &[word, count] : std::map<std::string, int>(counts.begin(), counts.end()))
    text << word << '=' << std::hex << std::setw(4) << std::setfill('0') << count << '\n';
  std::regex pattern("([0-9]*7)=00([12][a-f])");
  std::vector<std::unique_ptr<Shape>> shapes;
  for (std::string line; std::getline(text, line);)
    if (std::smatch match; std::regex_match(line, match, pattern))
      shapes.push_back(std::make_unique<Square>(std::stoi(match[2], nullptr, 16) / 4.0));
  double area = 0;
  for (const auto &shape : shapes) area += shape->area();
  std::cout << numbers[1000] << ' ' << shapes.size() << ' ' << std::fixed << area << std::endl;
}

const Noisy global{"global"};

}  // namespace

int main() {
  exceptions();
  containers();
}
