import Button from '@mui/material/Button';
import MenuItem from '@mui/material/MenuItem';
import Stack from '@mui/material/Stack';
import TextField from '@mui/material/TextField';
import { AdapterDayjs } from '@mui/x-date-pickers/AdapterDayjs';
import { DatePicker } from '@mui/x-date-pickers/DatePicker';
import { LocalizationProvider } from '@mui/x-date-pickers/LocalizationProvider';
import dayjs from 'dayjs';
import { useState } from 'react';

const PRODUCTS = ['Bolts', 'Hinges', 'Rivets', 'Washers'];

export function OrderForm({ onAdd }) {
  const [product, setProduct] = useState(PRODUCTS[0]);
  const [quantity, setQuantity] = useState('1');
  const [delivery, setDelivery] = useState(dayjs('2024-03-01'));

  function submit(event) {
    event.preventDefault();
    onAdd({ product, quantity: Number(quantity), delivery: delivery.format('YYYY-MM-DD') });
  }

  return (
    <Stack component="form" direction="row" spacing={2} onSubmit={submit}>
      <TextField select label="Product" value={product} onChange={event => setProduct(event.target.value)}>
        {PRODUCTS.map(name => (
          <MenuItem key={name} value={name}>
            {name}
          </MenuItem>
        ))}
      </TextField>
      <TextField type="number" label="Quantity" value={quantity} onChange={event => setQuantity(event.target.value)} />
      <LocalizationProvider dateAdapter={AdapterDayjs}>
        <DatePicker label="Delivery" value={delivery} onChange={setDelivery} />
      </LocalizationProvider>
      <Button type="submit" variant="contained" disabled={!delivery?.isValid()}>
        Add order
      </Button>
    </Stack>
  );
}
