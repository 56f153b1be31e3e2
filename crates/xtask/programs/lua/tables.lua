-- Array and hash parts, the table library, and metamethods.
local state = 12345
local function random(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit + 1
end

local function digest(list)
  local hash = 0
  for _, value in ipairs(list) do hash = hash * 131 + value end
  return hash
end

local numbers = {}
for i = 1, 3000 do numbers[i] = random(100000) end
table.sort(numbers)
print(numbers[1], numbers[1500], numbers[3000], digest(numbers))
table.sort(numbers, function(a, b) return a % 1000 * 100000 + a > b % 1000 * 100000 + b end)
for _ = 1, 200 do table.insert(numbers, random(#numbers), table.remove(numbers, random(50))) end
print(#numbers, digest(numbers), digest(table.move(numbers, 1, 1000, 500)))

-- The order of traversal depends on addresses, so only sums are printed.
local mixed, key_makers = {}, {
  function(n) return n end, function(n) return -n * 4294967297 end, function(n) return n + 0.5 end,
  function(n) return "key" .. n end, function(n) return ("long key "):rep(6) .. n end,
  function(n) return n * 1.0 end, function(n) return n % 2 == 0 end,
}
for round = 1, 6000 do
  local key = key_makers[random(#key_makers)](random(400))
  mixed[key] = random(4) > 1 and round or nil
end
local count, total = 0, 0
for _, value in pairs(mixed) do count, total = count + 1, total + value end
print(count, total, rawlen { 1, 2, 3 }, next {}, rawequal(mixed, mixed))

local traced = {}
for name in ("add sub mul div mod pow idiv band bor bxor shl shr concat unm bnot len call"):gmatch("%S+") do
  traced["__" .. name] = function(a, b) return ("%s(%s,%s)"):format(name, type(a), type(b)) end
end
traced.__eq, traced.__lt, traced.__le = function() return 1 end, function() end, function() return 0 end
local a, b = setmetatable({}, traced), setmetatable({}, traced)
print(a + 1, 1 - a, a * b, a / 2.5, a % 2, 2 ^ a, a // 1, a & 1, 1 | a, a ~ b, a << 1, 1 >> a)
print(a .. "x", 1 .. a, -a, ~a, #a, a(nil), a == b, a < b, a <= 1, 2 > a)

local Shape = {}
Shape.__index = Shape
function Shape:describe() return ("%s of area %.2f"):format(self.name, self:area()) end
local Circle = setmetatable({ name = "circle" }, Shape)
Circle.__index = Circle
function Circle:area() return math.pi * self.radius ^ 2 end
print(setmetatable({ radius = 1.5 }, Circle):describe())

local doubling = setmetatable({}, { __newindex = function(t, k, v) rawset(t, k, v * 2) end })
doubling.x = 4
doubling.x = doubling.x + 1
print(doubling.x, table.concat({ 1, 2.5, "three" }, ", "), table.unpack({ 1, 2, 3 }, -1, 2))
