-- Calls, floats, tables, strings and the collector, for timing the interpreter.

local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
print(fib(32))

local inside = 0
for row = 0, 299 do
  for column = 0, 299 do
    local a, b, x, y, steps = column / 150 - 1.5, row / 150 - 1, 0.0, 0.0, 0
    while steps < 100 and x * x + y * y < 4 do
      x, y, steps = x * x - y * y + a, 2 * x * y + b, steps + 1
    end
    if steps == 100 then inside = inside + 1 end
  end
end
print(inside)

local numbers, state = {}, 1
for i = 1, 150000 do
  state = (state * 1103515245 + 12345) % 2147483648
  numbers[i] = state
end
table.sort(numbers)
print(numbers[75000])

local counts, words = {}, {}
for i = 1, 150000 do words[i] = string.format("w%x", numbers[i] % 5000) end
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
print(counts.w10)

local function tree(depth) return depth == 0 and {} or { left = tree(depth - 1), right = tree(depth - 1) } end
local function size(node) return node.left and 1 + size(node.left) + size(node.right) or 1 end
local nodes = 0
for _ = 1, 12 do nodes = nodes + size(tree(14)) end
print(nodes)
