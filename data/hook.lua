-- wheelguard's hook for Lmod. Save it as SitePackage.lua in a folder at the end of LMOD_PACKAGE_PATH,
-- or as wheelguard.lua beside the site's SitePackage.lua, with this line added there: pcall(require, "wheelguard")
local command = @COMMAND@
local loaded_before = os.getenv("LOADEDMODULES") or ""
local guard = "/wheelguard%-guard%-%x+"
-- These spellings of the default record that XDG_CONFIG_DIRS was unset, or empty.
local was_unset, was_empty = "/etc/xdg/.", "/etc/xdg/./."

local function without_guard(constraints, folders)
   if constraints then
      if constraints:match("^%S*" .. guard .. "/constraints%.txt$") then
         constraints = nil
      else
         constraints = constraints:gsub(" %S*" .. guard .. "/constraints%.txt", "")
         constraints = constraints:gsub("^%S*" .. guard .. "/constraints%.txt ", "")
      end
   end
   if folders then
      folders = folders:gsub("[^:]*" .. guard .. ":", "")
      if folders == was_unset then folders = nil elseif folders == was_empty then folders = "" end
   end
   return constraints, folders
end

-- Always, since Lmod may have changed its own environment without telling the shell.
local function assign(name, value)
   if value then setenv(name, value) else unsetenv(name) end
end

local function sync()
   if (os.getenv("LOADEDMODULES") or "") == loaded_before or os.getenv("_WHEELGUARD_WRAPPED") then return end
   local pipe = io.popen("timeout -k 1 5 " .. command .. " </dev/null || echo failed")
   local answer = pipe:read("*a")
   pipe:close()
   local constraints, folders = without_guard(os.getenv("PIP_CONSTRAINT"), os.getenv("XDG_CONFIG_DIRS"))
   local folder, file = answer:match("^(/[^\n:]*" .. guard .. ")\n(%S*" .. guard .. "/constraints%.txt)\n$")
   if folder and isFile(folder .. "/constraints.txt") then
      constraints = constraints and constraints .. " " .. file or file
      folders = folder .. ":" .. (folders == "" and was_empty or folders or was_unset)
   elseif answer ~= "" then
      io.stderr:write("wheelguard: the hook failed, so installs are not guarded\n")
   end
   assign("PIP_CONSTRAINT", constraints)
   assign("XDG_CONFIG_DIRS", folders)
end

-- Lmod reads only one SitePackage.lua, so if that is this file, the site's own runs from here.
local this_file = debug.getinfo(1, "S").source:sub(2)
if this_file:match("SitePackage%.lua$") and not package.loaded.wheelguard_chained then
   package.loaded.wheelguard_chained = true
   for pattern in package.path:gmatch("[^;]+") do
      local path = pattern:gsub("%?", "SitePackage")
      if path ~= this_file and isFile(path) then
         dofile(path)
         break
      end
   end
end

-- Lmod allows no new global variable, so package.loaded remembers what a second copy must not repeat.
if not package.loaded.wheelguard_registered then
   package.loaded.wheelguard_registered = true
   -- An error here would discard the user's whole command.
   ExitHookA.register(function() pcall(sync) end)
end
