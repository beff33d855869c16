module go_quickstart

go 1.19
