# colcon does not look inside a package, so name the nested interfaces package too.
build:
  base-paths: [., interfaces]
test:
  base-paths: [., interfaces]
list:
  base-paths: [., interfaces]
