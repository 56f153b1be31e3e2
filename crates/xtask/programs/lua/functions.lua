-- Closures, varargs, tail calls, coroutines, bytecode files and the debug library.
local function counter(step)
  local count = 0
  return function() count = count + step return count end, function() return count end
end
local advance, peek = counter(3)
advance() advance()
print(peek(), counter(0.5)())

local fresh = {}
for i = 1, 4 do
  local square = i * i
  fresh[i] = function() square = square + i return square end
  if i == 3 then goto done end
end
::done::
print(#fresh, fresh[1](), fresh[1](), fresh[2](), fresh[3]())

local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local function down(n, total) if n == 0 then return total end return down(n - 1, total + n) end
local function deep(n) return n == 0 and 0 or 1 + deep(n - 1) end
print(fib(18), down(20000, 0), deep(5000))

local function reverse(first, ...)
  if select("#", ...) == 0 then return first end
  local rest = table.pack(reverse(...))
  rest[rest.n + 1] = first
  return table.unpack(rest, 1, rest.n + 1)
end
print(reverse(1, nil, "three", 4.0, false))
print(select(-2, "a", "b", "c"), (reverse(1, 2)), select("#", table.unpack({}, 1, 250)))

local function permutations(items, n)
  if n <= 1 then return coroutine.yield(table.concat(items)) end
  for i = 1, n do
    items[n], items[i] = items[i], items[n]
    permutations(items, n - 1)
    items[n], items[i] = items[i], items[n]
  end
end
for order in coroutine.wrap(function() permutations({ "a", "b", "c", "d" }, 4) end) do
  io.write(order, " ")
end
print()

local talker = coroutine.create(function(a, b)
  print(pcall(function() error(coroutine.yield(a + b, coroutine.isyieldable()), 0) end))
  return "finished"
end)
print(coroutine.resume(talker, 1, 2))
print(coroutine.status(talker), coroutine.resume(talker, "thrown across a yield"))
print(coroutine.status(talker), coroutine.resume(talker))

local source = "local n <const> = 40 local t = {1.5, 'k', ...} return n + #t, t[1], x"
for _, strip in ipairs { false, true } do
  local dumped = string.dump(load(source, "=chunk"), strip)
  print(#dumped, load(dumped, "=dumped", "b", { x = "from the environment" })(1, 2))
end

local info = debug.getinfo(fib, "Su")
print(info.short_src, info.linedefined, info.nparams, info.nups, debug.getlocal(down, 2))
print(debug.setupvalue(peek, 1, 100), advance(), debug.upvalueid(peek, 1) == debug.upvalueid(advance, 1))
local events = { call = 0, line = 0, ["return"] = 0 }
debug.sethook(function(event) events[event] = events[event] + 1 end, "crl")
fib(6)
debug.sethook()
print(events.call, events.line, events["return"])
