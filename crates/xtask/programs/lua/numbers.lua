-- Every operator on boundary values, conversions, and the math library.
local values = {
  0, 1, -1, 2, 7, -7, 63, 64, 255, 0x7fffffff, 0x80000000, -0x80000001, 1 << 53,
  math.maxinteger, math.mininteger, 0.0, -0.0, 0.5, -2.75, 3.0, 1e15, 2.0 ^ 53, 2.0 ^ 63,
  -2.0 ^ 63, 1e308, 5e-324, 1 / 0, -1 / 0, 0 / 0, "10", "0x10", "1e1",
}

-- The sign of a NaN differs between machines.
local function show(value)
  if value ~= value then return "nan" end
  return math.type(value) == "float" and ("%.13g"):format(value) or tostring(value)
end

local function digest(hash, ok, value)
  local text = ok and show(value) or "error"
  for i = 1, #text do hash = hash * 31 + text:byte(i) end
  return hash
end

for operator in ("+ - * / // % ^ & | ~ << >> < <= == ~= > >="):gmatch("%S+") do
  -- A register, a small constant and a pooled constant are each an opcode of their own.
  io.write(operator)
  for _, form in ipairs { "a ? b", "a ? 3", "3 ? a", "a ? -2.5", "a ? 100000", "7 ? 2.0" } do
    local apply = load("local a, b = ... return " .. form:gsub("?", { ["?"] = operator }))
    local hash = 0
    for _, a in ipairs(values) do
      for _, b in ipairs(form == "a ? b" and values or { 0 }) do
        hash = digest(hash, pcall(apply, a, b))
      end
    end
    io.write((" %016x"):format(hash))
  end
  print()
end

for name in ("abs ceil floor sqrt exp log sin cos tan asin acos atan deg rad modf tointeger"):gmatch("%S+") do
  io.write(name)
  for _, value in ipairs { 0, -7, 0.5, -0.75, 3.0, 100.125, 1e15 } do
    io.write(" ", show((math[name](value))))
  end
  print()
end

print(2 ^ 0.5, 10 / 3, 1e100, -0.0, 1 / 0, 7 // 2.0, -7 % 3, 7 % -3.5, ~5, -math.mininteger)
print(math.fmod(-7, 3), math.fmod(7.5, -2), math.log(8, 2), math.log(81, 3), math.atan(1, -1))
print(math.min(3, 1.5, 2), math.max(-1, -0.5), math.ult(1, -1), math.type(1), math.type(1.0))
print(tonumber("  0x.8p1 "), tonumber("1e+2"), tonumber("zz", 36), tonumber("-101", 2))
print(tonumber("9223372036854775807"), tonumber("9223372036854775808"), tonumber("1 2"))

local sum = 0
for i = 10, -10, -3 do sum = sum * 3 + i end
for x = 0.25, 2, 0.5 do sum = sum + x end
for i = math.maxinteger - 2, math.maxinteger do sum = sum + (i & 3) end
for _ = 1, 0 do sum = nil end
print(sum)

math.randomseed(42)
print(math.random(1000), math.random(-5, 5), math.random(0), math.random())

local inside = 0
for y = -1, 1, 0.0625 do
  for x = -2, 0.5, 0.0625 do
    local re, im, steps = 0, 0, 0
    while steps < 40 and re * re + im * im < 4 do
      re, im, steps = re * re - im * im + x, 2 * re * im + y, steps + 1
    end
    inside = inside + steps
  end
end
print(inside)
