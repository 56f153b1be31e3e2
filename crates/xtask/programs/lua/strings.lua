-- The string, utf8 and io libraries, and the lexer.
local text = "The quick brown fox jumps over 13 lazy dogs, 2.5 times (or [so] they say)."
print(#text, text:upper(), text:lower():reverse(), ("ab"):rep(5, "-"))
print(text:sub(5, 9), text:sub(-4), text:sub(-200, 3), text:sub(90), text:byte(1, 6))
print(string.char(72, 105, 33), "a" < "b", "a\0b" < "a\0c", "Z" <= "a", 1 .. 2, 1.5 .. "x")

for _, pattern in ipairs {
  "%d+", "%d+%.%d+", "^(%u)(%l+)", "%b()", "%f[%w]%w+s%f[%W]", "()o()", "[^%a%s]+", "q.-n",
  "(o).*%1", "%p$", "[a-f][m-z]x?", "%x%x%x", "%c", "%g+%s%G*",
} do
  print(pattern, text:find(pattern))
end
print(text:find("[so]", 1, true))
for word, rest in text:gmatch("(%a)(%a*)") do io.write(rest, word, "ay ") end
print()
print(text:gsub("%w+", "<%0>", 3))
print(text:gsub("(%w+) (%w+)", "%2 %1"))
print(text:gsub("%a+", { fox = "cat", dogs = false }))
print(text:gsub("%d+", function(digits) return digits * 2 end))

print(("%5d|%-5d|%05d|%+d|%x|%#X|%o|%c|%i"):format(42, 42, -42, 42, 255, 255, 8, 65, -1))
print(("%10.3f|%e|%g|%g|%a|%.0f|%.14g"):format(math.pi, 12345.678, 1e20, 0.1, 0.75, 2.5, 1 / 3))
print(("%10s|%-10s|%.3s|%%|%s|%s"):format("right", "left", "truncated", nil, true))
print(("%q %q %q %q"):format("tab\t\"quote\"\n\0\r1", math.mininteger, 0.1, 1 / 0))
print(format_many(0.5, -3))

for _, format in ipairs { "<i1", ">i2", "<I3", "!4>i4", "<i7", "<j", ">i16", "<f", ">d", "n" } do
  local packed = string.pack(format, 100)
  print(format, packed:gsub(".", function(c) return ("%02x"):format(c:byte()) end))
  print(string.unpack(format, packed))
end
print(string.unpack("<i3zs2", string.pack("<i3zs2", -70000, "zero", "counted")))
print(string.packsize("!8i1i8i2Xi4"))

local wide = utf8.char(72, 228, 8364, 0x1F600)
print(#wide, utf8.len(wide), utf8.offset(wide, -1), utf8.codepoint(wide, 1, -1))
for at, code in utf8.codes(wide) do io.write(at, ":", code, " ") end
print(utf8.len("ab\xff"))
print("\x41\66\u{43}\z
       D\a" == "ABCD\7", [==[long ]] string]==]) --[[ and a long comment ]]

local pieces = {}
for i = 1, 2000 do pieces[i] = ("%x"):format(i * 2654435761 % 65536) end
local long, hash = table.concat(pieces, ","), 5381
for i = 1, #long do hash = hash * 33 ~ long:byte(i) end
print(#long, hash, long == table.concat(pieces, ","), select(2, long:gsub("a.?b", "")))

local file = io.tmpfile()
file:write("first line\n", 12, " ", 0.25, " 0x1p4\n", long)
print(file:seek("end"), file:seek("set"), file:read("l", "n", "n", "n", "L", 7))
print(#file:read("a"), file:read(0), file:close(), io.type(file))
print(os.date("!%Y-%m-%d %H:%M:%S %j", 1234567890), os.date("!*t", 86400 * 365).year)
