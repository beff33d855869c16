// Opens a store with a flash cache, writes a few keys and reads them back.
package main

import (
	"fmt"
	"os"
)

func run(dataDirectory, flashDirectory string) error {
	// The data lives on the slow disk. Flash holds only copies of what is read often.
	store, err := Open(dataDirectory, "flash=size=64M;path="+flashDirectory)
	if err != nil {
		return err
	}
	defer store.Free()

	rows := map[string]string{"planet/1": "Mercury", "planet/2": "Venus", "planet/3": "Earth", "star/1": "Sun"}
	for key, value := range rows {
		if err := store.Put([]byte(key), []byte(value)); err != nil {
			return err
		}
	}

	value, found, err := store.Get([]byte("planet/3"))
	if err != nil {
		return err
	}
	if found {
		fmt.Printf("The third planet is %s\n", value)
	}

	// '0' is the byte after '/'.
	err = store.Scan([]byte("planet/"), []byte("planet0"), func(key, value []byte) {
		fmt.Printf("%s = %s\n", key, value)
	})
	if err != nil {
		return err
	}
	return store.Close()
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "Usage: go_quickstart DATA_DIRECTORY FLASH_DIRECTORY")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
