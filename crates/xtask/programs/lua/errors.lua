-- Errors leave by longjmp, and their messages are built by variadic C functions.
for _, source in ipairs {
  "return 1 + {}", "return #5", "return {} < {}", "return 1 < 'x'", "return 'a' .. {}",
  "local t = {} return t.a.b", "undefined()", "local s = 'x' s:nothing()", "return 1 // 0",
  "return 1 % 0", "return 1.5 | 1", "return 'a' * 2", "local t = {} t[nil] = 1",
  "local t = {} t[0/0] = 1", "for i = 1, 10, 0 do end", "for i = 'a', 2 do end",
  "return ('x'):rep({})", "return string.char(256)", "return ('%y'):format(1)",
  "return ('x'):find('[a')", "return math.random(2, 1)", "setmetatable(1, {})",
  "error('plain')", "error('no place', 0)", "assert(false)", "assert(nil, 'with a message')",
  "local x <close> = 1", "table.concat({1, {}})", "return utf8.codepoint('\\xff')",
  "x = = 1", "x = 'unfinished", "x = 1e", "x = '\\q'", "goto nowhere", "break",
  "local x <const> = 1 x = 2", "if x then", "return ...,", "f(\n\n}",
  "return " .. ("("):rep(300) .. 1 .. (")"):rep(300),
} do
  local chunk, message = load(source, "=case")
  if chunk then print(pcall(chunk)) else print("syntax", message) end
end

local ok, thrown = pcall(error, setmetatable({ code = 7 }, { __tostring = function() return "E7" end }))
print(ok, thrown, thrown.code)
print(xpcall(function() local function inner() error("deep") end inner() end, debug.traceback))
print(pcall(pcall, pcall, error, "nested"))

local function endless() return 1 + endless() end
print(pcall(endless))
print(pcall(function() return setmetatable({}, { __index = function(t, k) return t[k] end }).x end))

local function guard(name)
  return setmetatable({}, { __close = function(_, cause) print("closing", name, cause) end })
end
print(pcall(function()
  local a <close>, b = guard("a"), guard("never")
  local c <close> = guard("c")
  error("unwinding", 0)
end))
local suspended = coroutine.create(function() local d <close> = guard("d") coroutine.yield() end)
coroutine.resume(suspended)
print(coroutine.close(suspended), pcall(coroutine.wrap(function() error("in a coroutine") end)))
