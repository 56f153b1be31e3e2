-- Both modes of the collector, with weak tables, ephemerons and finalizers.
local function tree(depth)
  if depth == 0 then return { name = "leaf" .. depth } end
  return { tree(depth - 1), tree(depth - 1), size = function() return depth end }
end

local function weigh(node)
  return node.size and node.size() + weigh(node[1]) + weigh(node[2]) or #node.name
end

local function count(t)
  local n = 0
  for _ in pairs(t) do n = n + 1 end
  return n
end

for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local old, total = tree(8), 0
  for round = 1, 40 do
    old[round % 2 + 1][1] = tree(6) -- An old object points to new ones: the write barrier.
    total = total + weigh(tree(6)) + #(("x"):rep(round * 50) .. round)
    coroutine.wrap(function(kept) coroutine.yield(function() return kept end) end)(tree(2))
    collectgarbage("step", 1)
  end
  print(mode, total, weigh(old))

  local values, keys = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
  local kept, finalized, revived = {}, 0, nil
  local function fill()
    for i = 1, 100 do
      local object = setmetatable({ i }, {
        __gc = function(self)
          finalized = finalized + self[1]
          if self[1] == 7 then revived = self end
        end,
      })
      values[i], keys[object] = object, { object }
      if i % 10 == 0 then kept[#kept + 1] = object end
    end
  end
  fill()
  collectgarbage()
  collectgarbage()
  print(count(values), count(keys), finalized, revived[1], #kept)

  local before = collectgarbage("count")
  old = nil
  collectgarbage()
  print(collectgarbage("count") < before, collectgarbage("isrunning"))
end

at_exit = setmetatable({}, { __gc = function() print("finalized as the state closes") end })
